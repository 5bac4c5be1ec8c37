import numpy as np

from bagstudio.core.findings import Finding, Findings


def test_a_finding_that_runs_through_frames_has_a_part_on_each():
    pieces, members = np.array([[0, 0, 2, 2], [5, 5, 3, 1]]), np.array([0, 7])
    still = Finding(code=1, p=0.6, frame=9, pieces=pieces[:1], length=1, members=members)
    moving = Finding(
        code=1, p=0.9, frame=4, pieces=pieces, length=3, members=members, piece_frames=np.r_[3, 4]
    )
    found = Findings.of([[still], []], [1, 1]).with_bags(np.r_[1], Findings.of([[moving]], [1]))
    assert found.sizes.tolist() == [4, 7]
    assert found.boxes.tolist() == [[0, 0, 2, 2], [5, 5, 3, 1]] and found[1].box == (5, 5, 3, 1)
    assert {at: part.box for at, part in found.parts_on(3).items()} == {1: (0, 0, 2, 2)}
    assert [len(found.for_bags([1]).on_frame(frame)) for frame in (3, 4, 9)] == [1, 1, 0]
