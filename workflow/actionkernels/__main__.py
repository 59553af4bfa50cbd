from actionkernels.cli import main

main(prog_name="actionkernels")
