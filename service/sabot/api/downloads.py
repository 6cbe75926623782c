"""Replies that a browser saves as a file."""

from typing import Any

from flask import Response
from marshmallow import ValidationError, fields, validates_schema

from sabot.api import fields as f
from sabot.lab.formats import Download


class WithSection(f.Input):
    section: fields.String = f.Text(r"[a-z_]{1,40}", "the name of a section, such as `totals`")

    @validates_schema
    def _is_for_csv(self, loaded: dict[str, Any], **_: object) -> None:
        if "section" in loaded and loaded["format"] != "csv":
            raise ValidationError("is only for `format=csv`", "section")


def file_reply(file: Download) -> Response:
    headers = {"Content-Disposition": f"attachment; filename={file.name}"}
    return Response(file.content, mimetype=file.media_type, headers=headers)
