from qoverfit.cli import main

main(prog_name="qoverfit")
