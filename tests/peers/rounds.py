"""Takes measurements in turn, round after round, and keeps them so that a run can be resumed."""

import json


class Rounds:
    def __init__(self, path, count, resume):
        self.path, self.count = path, count
        self.taken = json.loads(path.read_text()) if resume and path.exists() else {}

    def take(self, measures):
        """For each of MEASURES, a function by a tuple of names, its results of every round."""
        for index in range(self.count):
            for key, measure in measures.items():
                results = self.taken.setdefault(", ".join(key), [])
                if len(results) <= index:
                    results.append(measure())
                    self.save()
                    print(f"  round {index + 1} of {self.count}: {', '.join(key)}", flush=True)
        return {key: self.taken[", ".join(key)][:self.count] for key in measures}

    def save(self):
        partial = self.path.with_suffix(".partial")
        partial.write_text(json.dumps(self.taken))
        partial.replace(self.path)
