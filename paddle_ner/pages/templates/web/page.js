const getElement = (id) => document.getElementById(id);

// String children become text nodes, so user input is never parsed as HTML.
function createElement(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), {className});
  element.append(...children);
  return element;
}

async function postRequest(path, contentType, body) {
  const headers = {"Content-Type": contentType};
  if (getElement("token")) headers.Authorization = `Bearer ${getElement("token").value.trim()}`;
  const response = await fetch(path, {method: "POST", headers, body});
  if (response.ok) return response.json();
  throw new Error((await response.json().catch(() => ({}))).detail ?? `HTTP ${response.status}`);
}

function addSubmitHandler(form, sendRequest) {
  form?.addEventListener("submit", async (event) => {
    event.preventDefault();
    const button = form.querySelector("button"), status = form.querySelector(".status");
    button.disabled = true;
    status.replaceChildren(settings.working);
    try {
      await sendRequest();
      status.replaceChildren();
    } catch (error) {
      status.replaceChildren(createElement("span", "error", error.message));
      form.querySelector("details")?.setAttribute("open", "");
    }
    button.disabled = false;
  });
}

const getLabel = (name) => (Object.hasOwn(settings.labels, name) ? settings.labels[name] : name);

// Any key beyond the five of every entity is a category, a boolean or a list of link targets.
function formatEntity({start, end, type, text, score, ...attributes}, entities) {
  const details = Object.entries(attributes).flatMap(([name, value]) => {
    if (Array.isArray(value)) return value.map((index) => `${getLabel(name)} ${entities[index].text}`);
    return value ? [getLabel(value === true ? name : value)] : [];
  });
  return `${text} ${type} ${score.toFixed(2)}${details.length ? ` (${details.join(", ")})` : ""}`;
}

function renderPrediction({text, entities, ...verdicts}) {
  const characters = Array.from(text); // offsets count code points
  const line = createElement("span", "text");
  let offset = 0;
  for (const entity of entities) {
    const highlight = createElement("mark", `colour-${settings.types.indexOf(entity.type) % 8}`, entity.text);
    highlight.dataset.type = entity.type;
    line.append(characters.slice(offset, entity.start).join(""), highlight);
    offset = entity.end;
  }
  line.append(characters.slice(offset).join(""));
  const summary = entities.map((entity) => formatEntity(entity, entities)).join(" · ") || settings.noEntities;
  const verdictLines = Object.entries(verdicts).map(([name, probability]) =>
    createElement("p", probability >= 0.5 ? "verdict positive" : "verdict", `${getLabel(name)} ${probability.toFixed(2)}`));
  return createElement("div", "", line, createElement("p", "note", summary), ...verdictLines);
}

addSubmitHandler(getElement("tag"), async () => {
  getElement("entities").replaceChildren();
  const texts = getElement("texts").value.split("\n").filter((text) => text.trim());
  const {results} = await postRequest("v1/entities", "application/json", JSON.stringify({texts}));
  getElement("entities").replaceChildren(...results.map(renderPrediction));
});

addSubmitHandler(getElement("upload"), async () => {
  const [file] = getElement("file").files;
  getElement("report").hidden = getElement("downloads").hidden = true;
  if (file.size > settings.maxUploadBytes) throw new Error(settings.tooLarge);
  const fields = [...new FormData(getElement("upload"))].filter(([, value]) => value);
  const query = new URLSearchParams([...fields, ["name", file.name], ["lang", settings.language], ["format", "json"]]);
  const {html, zip} = await postRequest(`v1/report?${query}`, "application/octet-stream", file);
  const files = [
    new Blob([html], {type: "text/html;charset=utf-8"}),
    new Blob([Uint8Array.from(atob(zip), (character) => character.charCodeAt(0))], {type: "application/zip"}),
  ];
  const links = getElement("downloads").querySelectorAll("a");
  links.forEach((link, index) => {
    URL.revokeObjectURL(link.href);
    link.href = URL.createObjectURL(files[index]);
  });
  getElement("report").hidden = getElement("downloads").hidden = false;
  getElement("report").src = links[0].href;
  getElement("downloads").scrollIntoView({behavior: "smooth"});
});
