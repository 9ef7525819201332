"""The main job in an installed package. The command has already written command.plx."""

import sys
from pathlib import Path

import plexa

package = Path(plexa.__file__).parent
assert package.is_relative_to(sys.prefix), package
assert (package / "py.typed").exists()

model = plexa.train("penguins.csv", target="species")
accuracy = model.evaluate("penguins-held-out.csv")["accuracy"]
assert accuracy >= 0.9, accuracy
assert model.to_bytes() == Path("command.plx").read_bytes()

assert model.plot().content.startswith(b"\x89PNG")

# This kind calls LAPACK.
basis = plexa.train("penguins.csv", target="species", kind="rbf")
assert basis.evaluate("penguins-held-out.csv")["accuracy"] >= 0.9
print(f"accuracy {accuracy:.3f}")
