# What other workspaces load. It depends on nothing else in the project.
exports_files(["run_test.sh"])
