"""A rule of one's own: loads that are awaited almost at once. Usage: own_rule.py CAPTURE"""

import sys

import wavelens

for profile in wavelens.open(sys.argv[1]).hotspots().to_dict()["profiles"]:
    for row in profile["rows"]:
        share = (row["blamed"] or 0) / (profile["resident_cycles"] or 1)
        if share > 0.1 and row["lead_cycles"] < 100:
            print(row["instruction"], "at", row["source"])
            print(f"  idles {share:.0%} of the time, with a lead of {row['lead_cycles']:.0f}")
