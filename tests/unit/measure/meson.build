unit_tests += ['measure/bottleneck', 'measure/predict', 'measure/series', 'measure/soundness']
