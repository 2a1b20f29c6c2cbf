"""MUMULS, the neural MWE tagger of Variš and Klyueva. No other package imports torch."""

import os

# On a GPU, torch 2.13 replaces a few operations by Triton kernels, and building those on first use takes a C
# compiler. It reads this as it is imported, and then keeps to its own prebuilt kernels.
os.environ.setdefault("TORCH_DISABLE_NATIVE_JIT", "1")

# Between two operations torch's threads would spin on cores that another run may need, and two trainings side
# by side would take 13 times as long. OpenMP reads this as torch is imported.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
