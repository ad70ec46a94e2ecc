unit_tests += ['synth/generate', 'synth/plan', 'synth/template']
