import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.FileInputStream;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import weka.classifiers.Classifier;
import weka.core.Attribute;
import weka.core.FastVector;
import weka.core.Instance;
import weka.core.Instances;

/**
 * Runs a Weka 3.6 classifier over the folds of a job from peer_models.py, and prints the same lines.
 * Timing inside Java leaves out its start and the reading of the data.
 */
public class WekaFolds {
    static final int CAPPED = 124;
    static final ThreadMXBean CLOCK = ManagementFactory.getThreadMXBean();

    public static void main(String[] args) throws Exception {
        var in = new DataInputStream(new BufferedInputStream(new FileInputStream(args[0])));
        int count = in.readInt(), width = in.readInt();
        int[] sizes = read(in, count), classes = read(in, count), folds = read(in, count);
        FastVector features = new FastVector(), columns = new FastVector();
        for (int j = 0; j < width; j++) features.addElement(new Attribute("f" + j));
        columns.addElement(new Attribute("id", numbers(count)));
        columns.addElement(new Attribute("bag", new Instances("bag", features, 0)));
        columns.addElement(new Attribute("class", numbers(2)));
        Instances all = new Instances("bags", columns, count);
        all.setClassIndex(2);
        for (int bag = 0; bag < count; bag++) {
            Instances rows = new Instances(all.attribute(1).relation(), sizes[bag]);
            for (int i = 0; i < sizes[bag]; i++) {
                double[] row = new double[width];
                for (int j = 0; j < width; j++) row[j] = in.readFloat();
                rows.add(new Instance(1, row));
            }
            double[] cells = {bag, all.attribute(1).addRelation(rows), classes[bag]};
            all.add(new Instance(1, cells));
        }
        stopAfter(Double.parseDouble(args[1]));
        for (int fold = 0; fold <= Arrays.stream(folds).max().getAsInt(); fold++) {
            Instances train = new Instances(all, 0);
            for (int bag = 0; bag < count; bag++) if (folds[bag] != fold) train.add(all.instance(bag));
            Classifier model = Classifier.forName(args[2], Arrays.copyOfRange(args, 3, args.length));
            long started = CLOCK.getCurrentThreadCpuTime();
            model.buildClassifier(train);
            List<Double> values = new ArrayList<>();
            for (int bag = 0; bag < count; bag++)
                if (folds[bag] == fold) values.add(model.classifyInstance(all.instance(bag)) - 0.5);
            double seconds = (CLOCK.getCurrentThreadCpuTime() - started) / 1e9;
            System.out.println("[" + seconds + ", " + values + "]");
        }
    }

    static void stopAfter(double seconds) {
        long worker = Thread.currentThread().getId();
        double end = CLOCK.getThreadCpuTime(worker) + seconds * 1e9;
        Thread watcher = new Thread(() -> {
            while (CLOCK.getThreadCpuTime(worker) < end)
                java.util.concurrent.locks.LockSupport.parkNanos(50_000_000);
            Runtime.getRuntime().halt(CAPPED);
        });
        watcher.setDaemon(true);
        watcher.start();
    }

    static int[] read(DataInputStream in, int count) throws Exception {
        int[] values = new int[count];
        for (int i = 0; i < count; i++) values[i] = in.readInt();
        return values;
    }

    static FastVector numbers(int count) {
        FastVector names = new FastVector();
        for (int i = 0; i < count; i++) names.addElement("" + i);
        return names;
    }
}
