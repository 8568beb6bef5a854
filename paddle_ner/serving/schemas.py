"""The OpenAPI schema of a model's predictions. `serialize_prediction` writes the responses themselves."""

from typing import Any, Literal, get_type_hints

from pydantic import BaseModel, Field, create_model

from paddle_ner.text.heads import HeadsSpec
from paddle_ner.text.spans import Entity


def create_response_model(heads: HeadsSpec) -> type[BaseModel]:
    """Return the response of `/v1/entities`, with a key for each of `heads`."""
    # A head's name is an alias, because it need not be a valid field name.
    entity_fields: dict[str, Any] = get_type_hints(Entity)
    for index, attribute in enumerate(heads.attributes):
        field = Field(None, alias=attribute.name, description=f"On {', '.join(attribute.values_by_type)}")
        entity_fields[f"attribute_{index}"] = Literal[*attribute.values], field
    for index, link in enumerate(heads.links):
        description = f"On {', '.join(link.source_types)}: indices into this text's entities"
        entity_fields[f"link_{index}"] = list[int], Field(None, alias=link.name, description=description)
    entity_model = create_model("Entity", **entity_fields)

    prediction_fields: dict[str, Any] = {"text": str, "entities": list[entity_model]}  # type: ignore[valid-type]
    for index, verdict in enumerate(heads.verdicts):
        field = Field(alias=verdict.name, description="A probability for the whole text", ge=0, le=1)
        prediction_fields[f"verdict_{index}"] = float, field
    prediction_model = create_model("Prediction", **prediction_fields)
    return create_model("EntitiesResponse", results=list[prediction_model])  # type: ignore[valid-type]
