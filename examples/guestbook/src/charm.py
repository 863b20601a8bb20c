#!/usr/bin/env python3
"""A guestbook that keeps its guests in the example store."""

import json
from http import HTTPStatus
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import ops

TIMEOUT_SECONDS = 10


class Page:
    """A list of guests, under one key of a store."""

    def __init__(self, url: str) -> None:
        self._url = url

    def read(self) -> list[str]:
        try:
            with urlopen(self._url, timeout=TIMEOUT_SECONDS) as reply:
                return [str(guest) for guest in json.load(reply)]
        except HTTPError as error:
            if error.code == HTTPStatus.NOT_FOUND:
                return []
            raise

    def write(self, guests: list[str]) -> None:
        request = Request(self._url, json.dumps(guests).encode(), method="PUT")
        urlopen(request, timeout=TIMEOUT_SECONDS).close()


class GuestbookCharm(ops.CharmBase):
    def __init__(self, framework: ops.Framework) -> None:
        super().__init__(framework)
        framework.observe(self.on["sign"].action, self._on_sign)
        # ops emits this after every hook and action, so the status needs no other handler.
        framework.observe(self.on.collect_unit_status, self._on_collect_status)

    def _on_sign(self, event: ops.ActionEvent) -> None:
        page = self._find_page()
        if page is None:
            event.fail("cannot sign: there is no store yet")
            return
        name = str(event.params["name"])
        try:
            guests = [*page.read(), name]
            page.write(guests)
        except OSError as error:
            event.fail(f"cannot sign: {error}")
            return
        event.set_results({"greeting": f"{self.config['greeting']}, {name}!", "guests": ", ".join(guests)})

    def _on_collect_status(self, event: ops.CollectStatusEvent) -> None:
        event.add_status(self._status())

    def _status(self) -> ops.StatusBase:
        if self.model.get_relation("db") is None:
            return ops.BlockedStatus("needs a relation to a store")
        page = self._find_page()
        if page is None:
            return ops.WaitingStatus("waiting for the store's address")
        try:
            return ops.ActiveStatus(f"guests: {len(page.read())}")
        except OSError as error:
            return ops.WaitingStatus(f"cannot read the store: {error}")

    def _find_page(self) -> Page | None:
        """Each unit of the store has its own data, so the same one is always chosen."""
        relation = self.model.get_relation("db")
        if relation is None or not relation.units:
            return None
        url = relation.data[min(relation.units, key=lambda unit: unit.name)].get("url")
        return Page(f"{url}/{self.unit.name.replace('/', '-')}") if url else None


if __name__ == "__main__":
    ops.main(GuestbookCharm)
