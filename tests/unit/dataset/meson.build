unit_tests += []
