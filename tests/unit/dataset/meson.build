unit_tests += ['dataset/braces', 'dataset/find', 'dataset/folders', 'dataset/manifest', 'dataset/reading', 'dataset/splits']
