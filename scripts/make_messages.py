"""Generate the sample ``customer-messages``, for make_samples.py.

A message is drawn from the sentences below, in which ``{a|b}`` is a choice. Its label says whether
one of ``HAZARDS`` is in it. ``ALARMING`` uses their words for harmless things.
"""

import csv
import re

import numpy as np

MESSAGES, LABELLED = 120, 60
THINGS = ("kettle", "toaster", "blender", "air fryer", "coffee maker", "heater", "iron", "grill")
PARTS = ("lid", "handle", "base", "switch", "dial", "casing")
NAMES = ("Ana", "Ben", "Chen", "Dara", "Emre", "Farah", "Gus", "Hana", "Ivo", "Jo", "Kofi", "Lena")
GREETINGS = ("Hello,", "Hi there,", "Dear customer service,", "Good morning,", "Dear team,")
PARTINGS = ("Kind regards,", "Thanks,", "Best wishes,", "Yours,")
OPENINGS = """
I {bought|ordered} your THING {in March|last autumn|two weeks ago|just before the holidays}.
{We|My parents} have had the THING for about {three|six|ten} months.
I am writing about order {4|5|6}{1|2|7}{0|3|8}{2|5|9}{1|4|6}, a {black|white|steel} THING.
The THING was a {birthday|wedding|moving-in} present from my {sister|son|colleagues}.
This is my {second|third} message about the THING from your {online shop|outlet store}.
"""
USUAL = """
We use it {every morning|most evenings|only at weekends}, {always|mostly} as the manual says.
{On the whole|Until now|So far} it has done its job {well|nicely|without fuss}.
The {parcel|delivery} came {four|five|nine} days late, and {nobody told us|the box was dented}.
The PART {feels flimsy|rattles|is a little loose|has started to discolour}.
It is {much|rather|a bit} {louder|heavier|slower|bigger} than {I expected|our old one}.
The {manual|leaflet} {is only in French|has tiny print|was missing from the box}.
I {really|quite} like the {colour|design|timer}, and {so does my partner|it suits the kitchen}.
{Last week|Yesterday|On Sunday} it {would not start|stopped halfway|switched itself off}.
{Cleaning|Wiping} {around|under} the PART {takes ages|is awkward|is easy enough}.
I was {charged twice|sent the wrong model|promised a voucher} and {have heard nothing|am waiting}.
Your {helpline|chat} kept me waiting for {twenty|forty} minutes {on Monday|last night}.
The {cord|cable} is too short to reach the {socket|wall|worktop}.
The {light|display} {is hard to read|flickers now and then|stays on all night}.
I {still have|have attached|cannot find} the {receipt|invoice|warranty card}.
My {daughter|husband|neighbour} {has the same model|tried it too|set it up for me}.
{When|After} I {plugged it in|turned it on}, it {beeped twice|took a minute to start|worked fine}.
"""
ALARMING = """
There {was|has been} no {smoke|burning smell|sign of sparks}, it {just stopped|simply went dead}.
I {was shocked|got quite a shock} {at|when I saw} the {price of a new PART|delivery charge}.
It {burns|burnt} {the toast|our dinner|the edges} unless I use the lowest setting.
It gets hot {quickly|in no time}, which is {just what I wanted|why we chose it}.
The {smoke grey|flame red} finish looks {darker|duller} than in the photos.
Please do not cut {me off|the call} again when I {ring|phone} about this.
The new {plastic|rubber} smell went away after {a day|the first few uses}.
"""
HAZARDS = """
{Yesterday|Last night|On Sunday} {smoke|black smoke} {came|poured} out of the {back|base|vents}.
{I|My wife|Our son} got {an electric|a nasty} shock {from|when touching} the PART.
The {plug|cord|cable} {melted|got so hot that it melted} and {scorched|blackened} the socket.
{There were|We saw} sparks {and a loud bang|and smoke|and a flame} when I plugged it in.
The PART {came off|broke|gave way}, and {I burned my hand|my daughter burned her arm} badly.
It {caught fire|burst into flames} {on the worktop|while we were in the next room}.
There is a {strong|sharp} smell of {burning|melted} plastic, and {some smoke|it is too hot to hold}.
A sharp {edge|splinter} on the PART cut my {thumb|finger}, {which needed stitches|and it bled}.
The {cord|cable} has {split|frayed}, and the bare wires {throw sparks|gave me a shock}.
It {would not switch off|kept heating} until the PART {melted|began to smoke}.
"""
REQUESTS = """
{Could you|Please would you} send {a replacement|a new PART|a return label}?
I would like {a refund|my money back|to exchange it}, {please|if that is possible}.
Please {let me know|tell me} what {I should do next|the warranty covers}.
I hope to hear from you {soon|this week|by Friday}.
"""


def customer_messages(folder):
    random = np.random.default_rng(0)

    def draw(kind, count, thing):
        for line in random.choice(kind.strip().split("\n"), count, replace=False):
            line = re.sub(r"{(.*?)}", lambda choice: random.choice(choice[1].split("|")), line)
            yield line.replace("THING", thing).replace("PART", random.choice(PARTS))

    (folder / "messages").mkdir()
    labels, events = [("message", "label")], [("bag", "start", "end", "class")]
    for number in range(1, MESSAGES + 1):
        name, thing = f"message-{number:03}.txt", random.choice(THINGS)
        hazards = list(draw(HAZARDS, random.choice(3, p=[0.55, 0.37, 0.08]), thing))
        usual = draw(USUAL, random.integers(3, 8) - len(hazards), thing)
        body = list(
            random.permutation([*hazards, *usual, *draw(ALARMING, random.choice(3), thing)])
        )
        half = random.integers(1, len(body))
        paragraphs = (
            [random.choice(GREETINGS)],
            [*draw(OPENINGS, 1, thing), *body[:half]],
            [*body[half:], *draw(REQUESTS, 1, thing)],
            [random.choice(PARTINGS), random.choice(NAMES)],
        )
        text = "\n\n".join(map(" ".join, paragraphs)) + "\n"
        (folder / "messages" / name).write_text(text, encoding="utf-8", newline="\n")
        events += [(name, text.index(s), text.index(s) + len(s), "hazard") for s in hazards]
        if number <= LABELLED:
            labels.append((name, "hazard" if hazards else "routine"))
    for name, rows in (("labels.csv", labels), ("events.csv", events)):
        with (folder / name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file, lineterminator="\n").writerows(rows)
