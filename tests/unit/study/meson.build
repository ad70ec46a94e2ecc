unit_tests += ['study/compare', 'study/points', 'study/search']
