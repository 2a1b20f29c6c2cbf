"""An invented language, for training DAG CRFs in a moment."""

import random

from support import dag

TAGSET = "[ATTR]\nrole = agent patient\n[RULE]\nname = role\nact =\nclitic =\nstop =\n"


def toy_graphs(count, seed):
    """Invented. Roles follow word order, *zubam* is two words after *ego*, and -ix makes a name."""
    choose, text = random.Random(seed).choice, ""
    for _ in range(count):
        rows, node = [], 0
        for _ in range(2):
            agent, patient = (
                choose(["ego", "kato", "lampo"]),
                choose("bcdfg") + choose("aeiou") + choose("klmnp") + "ix",
            )
            split = int(agent == "ego")
            rows += [
                f"{node} {node + 1} {agent} {agent} name:agent 1",
                f"{node} {node + 1} {agent} {agent} name:patient",
                f"{node + 1} {node + 2} zuba zub:V act {split}",
                f"{node + 1} {node + 3} zubam zubam act {1 - split}",
                f"{node + 2} {node + 3} m m clitic {split}",
                f"{node + 3} {node + 4} {patient} {patient[:-1]} name:patient 1",
                f"{node + 3} {node + 4} {patient} {patient} ign",
                f"{node + 4} {node + 5} . . stop 1 eos",
            ]
            node += 5
        text += dag(*rows)
    return text
