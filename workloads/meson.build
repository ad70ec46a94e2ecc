workload_files = files('isilon-c4140.json')
