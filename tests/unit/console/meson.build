unit_tests += ['console/console']
