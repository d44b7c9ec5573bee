"""How many slots a pool has at a moment, and what a sync's actions do."""

import math
import operator
from datetime import time

from tests.reference.values import DAY, calendar_holds, first_reached


class Pool:
    def __init__(self, estate, keys):
        self.estate, self.keys = estate, keys
        self.allows_overtaking = keys.get("overtaking", True)
        self.resizes = []  # (event, when it is undone), as they were applied

    def slots(self, now):
        resizes = [event for event, until in self.resizes if until is None or now < until]
        own = [self.keys["slots"], *(event["slots"] for event in resizes if "slots" in event)][-1]
        slots = next((window["slots"] for window in self.keys.get("windows", []) if self.is_open(window, now)), own)
        return math.inf if slots == "unlimited" else max(0, slots + sum(event.get("by", 0) for event in resizes))

    def is_open(self, window, now):
        zone = self.estate.zone
        today, begin, end = (
            now.astimezone(zone).date(),
            time.fromisoformat(window["from"]),
            time.fromisoformat(window["to"]),
        )
        return any(
            first_reached(day, begin, zone) <= now < first_reached(day if begin < end else day + DAY, end, zone)
            for day in (today - DAY, today)
            if calendar_holds(self.estate.data, window.get("calendar"), day)
        )


class Sync:
    def __init__(self, keys):
        self.state, self.value, self.actions = keys["state"], keys.get("value", 0), keys["actions"]

    def apply(self, action):
        """Say whether its rule fitted."""
        rule = self.actions[action]
        sign, bound = rule.get("if_value", f"= {self.value}").split()
        if rule.get("if_state", self.state) != self.state or not {"<": operator.lt, "=": operator.eq}[sign](
            self.value, int(bound)
        ):
            return False
        self.state, self.value = rule.get("state", self.state), self.value + rule.get("add", 0)
        return True
