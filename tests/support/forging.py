"""A log as a list of dictionaries, with the edits that a forger makes."""

import copy


class Log(list):
    def where(self, kind, **data):
        return next(
            i
            for i, event in enumerate(self)
            if event["type"] == kind and data.items() <= event["data"].items()
        )

    def the(self, kind, **data):
        return self[self.where(kind, **data)]

    def change(self, kind, where, **data):
        self.the(kind, **where)["data"].update(data)

    def drop(self, kind, **data):
        return self.pop(self.where(kind, **data))

    def put_after(self, event, kind, **data):
        index = self.where(kind, **data)
        self.insert(index + 1, copy.deepcopy(event) | {"at": self[index]["at"]})

    def put_new(self, new, data, kind, **where):
        self.put_after({"type": new, "data": data}, kind, **where)

    def repeat(self, kind, **data):
        self.put_after(self.the(kind, **data), kind, **data)
