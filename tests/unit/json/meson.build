unit_tests += ['json/json']
