unit_tests += ['base/file', 'base/histogram', 'base/random', 'base/text', 'base/threads', 'base/units']
