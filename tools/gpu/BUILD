exports_files(["find_cudnn"])
