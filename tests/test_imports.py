import subprocess
import sys
from graphlib import TopologicalSorter

import grimp

from bagstudio.core.media import MEDIA


def test_no_modules_import_each_other():
    """Lazy and TYPE_CHECKING imports count. import-linter's own contract is about packages."""
    graph = grimp.build_graph("bagstudio", cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    order = list(TopologicalSorter(imports).static_order())  # Raises, and names the circle.
    assert order.index("bagstudio.core.bags") < order.index("bagstudio.gui.main_window")


def test_reading_a_table_loads_no_other_medium(tmp_path):
    (path := tmp_path / "rows.csv").write_text(
        "bag,label,x\na,good,1\na,good,2\nb,bad,4\nb,bad,3\n"
    )
    script = "import sys, bagstudio; bagstudio.read(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script, path], text=True).split()
    media = {entry.medium.partition(":")[0] for entry in MEDIA.values()}
    assert media.intersection(loaded) == {"bagstudio.media.tables"}
