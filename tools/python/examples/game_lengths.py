"""Solve 12x12, put its P-positions in a pandas frame, and plot how long their games last."""

import chompbase
import matplotlib.pyplot as plt
import pandas as pd

table = chompbase.solve("12x12", skip_solved=True)
positions, plies = table.p_arrays()

frame = pd.DataFrame(positions).add_prefix("row_").assign(cells=positions.sum(axis=1), plies=plies)
lengths = frame.groupby("cells")["plies"].agg(["max", "mean", "min"])
print(lengths.tail())

lengths.plot(ylabel="plies", title=f"How long the loser can last, in the {len(frame):,} P-positions of 12x12")
plt.savefig("game_lengths.png", dpi=150)
