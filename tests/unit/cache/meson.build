unit_tests += ['cache/flush', 'cache/limit', 'cache/meter', 'cache/reuse']
