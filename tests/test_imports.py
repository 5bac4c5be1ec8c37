from graphlib import TopologicalSorter

import grimp


def test_no_modules_import_each_other():
    """Lazy and TYPE_CHECKING imports count. import-linter's own contract is about packages."""
    graph = grimp.build_graph("bagstudio", cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    order = list(TopologicalSorter(imports).static_order())  # Raises, and names the circle.
    assert order.index("bagstudio.core.bags") < order.index("bagstudio.gui.main_window")
