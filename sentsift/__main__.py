"""For launchers that take a module: torchrun -m sentsift."""

from sentsift.cli.main import main

main(prog_name="sentsift")
