"""Plot the P-positions (a, b, c) with three rows.

chomp solve 3x400
python three_rows.py 3x400.chomp three_rows.png
"""

import sys

import chompbase
import matplotlib.pyplot as plt

if len(sys.argv) != 3:
    sys.exit("usage: three_rows.py TABLE IMAGE")

with chompbase.open(sys.argv[1]) as table:
    found = [position for position, _ in table.p_positions() if len(position) == 3]
if not found:
    sys.exit("the arena has no P-position with three rows")

figure, (whole, cut) = plt.subplots(1, 2, figsize=(12, 5), width_ratios=(3, 2), layout="constrained")
figure.suptitle(f"Chomp: the {len(found):,} P-positions with three rows $(a, b, c)$ in {table.rows}×{table.cols}")
size = (400 / max(found)[0]) ** 2

# No dot hides another: of two positions that differ only in a, one is a bite from the other.
dots = whole.scatter(
    [b for a, b, c in found], [c for a, b, c in found], size, [a - b for a, b, c in found], marker="s", linewidths=0
)
whole.set(title="Each $(b, c)$ has at most one $a$", xlabel="second row, $b$", ylabel="third row, $c$")
figure.colorbar(dots, label="$a - b$")

third = max(c for a, b, c in found) // 3 + 1
whole.axhline(third, color="crimson", linewidth=0.8)
cut.plot([b for a, b, c in found if c == third], [a - b for a, b, c in found if c == third], ".", color="crimson")
cut.set(title=f"Along the line $c = {third}$", xlabel="second row, $b$", ylabel="$a - b$")

figure.savefig(sys.argv[2], dpi=200)
