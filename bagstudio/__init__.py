"""Label the bag, see the instances.

>>> import bagstudio
>>> data = bagstudio.read("sample:musk")
>>> model = bagstudio.train(data, scenario="MI-SI")
>>> model.predict(data).bag_proba.shape
(92, 2)
"""

import lazy_loader

# The stub beside this file lists the public names. Each is imported on first use, so that
# `bagstudio --help` and the window's start do not wait for them.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
