unit_tests += ['cluster/lockstep', 'cluster/merge']
