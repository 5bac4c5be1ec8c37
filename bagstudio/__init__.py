"""Label the bag, see the instances.

Data: ``read``, ``read_for``, ``describe``, ``convert``, ``create_project``, ``list_samples``.
Models: ``train``, ``load_model``, ``predict``, ``explain``, ``watch``, ``list_methods``.
Scores: ``cross_validate``, ``score_model``, ``compare``, ``compare_label_kinds``.
Files: ``save_predictions``, ``save_evaluation``, ``save_comparison``.
``bagstudio.learn`` has the learners themselves, in the style of scikit-learn.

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
