"""The result of an export, for the command's output and the README."""

from dataclasses import dataclass

from seqdemo.deployment.transformers_export.component import Agreement
from seqdemo.errors import Message
from seqdemo.models.card import ModelCard
from seqdemo.paths import ASSETS_DIRECTORY
from seqdemo.workspace.model_readme import build_readme, get_pipeline_tag


@dataclass(frozen=True)
class ExportReport:
    """What an export reproduces.

    Attributes:
        agreements: That of each component, by its subdirectory. The first component has "".
        omissions: Notices about what the export lacks.
    """

    agreements: dict[str, Agreement]
    omissions: list[Message]

    def list_messages(self) -> list[Message]:
        """Return each agreement, a notice for each that misses its target, and the omissions."""
        messages = []
        for subdirectory, (score, target, description) in self.agreements.items():
            if subdirectory:
                description = Message("export.component", name=subdirectory, result=description)
            messages.append(description)
            if score < target:
                messages.append(Message("export.below_target", target=target))
        return messages + self.omissions


def build_export_readme(card: ModelCard, report: ExportReport, preamble: str = "") -> str:
    """Return a README for the Hub with `preamble`, a usage example and the agreement."""
    pipeline_tag = get_pipeline_tag(card)
    usage = (ASSETS_DIRECTORY / "export" / f"{pipeline_tag}.md").read_text(encoding="utf-8")
    results = "".join(f"- {message}\n" for message in report.list_messages())
    library = "sentence-transformers" if "score" in card.components else "transformers"
    return build_readme(card, "\n".join(filter(None, [preamble, usage, results])), library)
