import { ask, byId, element, list, say } from "./shared.js";

const form = byId("cohort-form");
const chosen = new Map(); // what the user says that a header means
let latest = 0; // an answer to an older request is dropped
let simulated = false;

function submission() {
  const data = new FormData();
  for (const name of ["unit", "timepoint", "endpoint"]) data.set(name, form.elements[name].value);
  data.set("simulated", simulated);
  let bytes = 0;
  for (const input of form.querySelectorAll("[type=file]")) {
    for (const file of input.files) {
      data.append(input.dataset.part, file, file.webkitRelativePath || file.name);
      bytes += file.size;
    }
  }
  if (bytes > form.dataset.mostMegabytes * 2 ** 20) {
    throw new Error(`These files pass the limit of ${form.dataset.mostMegabytes} MB. Compress them, or raise --max-upload.`);
  }
  const columns = {};
  for (const [header, name] of chosen) {
    if (name in columns && name !== "ignore") throw new Error(`Two columns are chosen as ${name}.`);
    columns[name] = name in columns ? `${columns[name]},${header}` : header;
  }
  data.set("columns", JSON.stringify(columns));
  const sheets = [...byId("sheets").querySelectorAll("select")].map((select) => [select.dataset.file, select.value]);
  data.set("sheets", JSON.stringify(Object.fromEntries(sheets)));
  return { method: "POST", body: data };
}

function showColumns({ columns, error }) {
  const rows = columns.map(({ header, name, examples, doubtful }) => {
    const select = byId("column-choices").content.querySelector("select").cloneNode(true);
    select.ariaLabel = `The meaning of ${header}`;
    select.disabled = !header;
    const automatic = doubtful || error?.includes(`“${header}”`) ? "choose…" : name ? `${name} (recognised)` : "kept as it is";
    if (!chosen.has(header)) select.options[0].text = automatic;
    select.value = chosen.get(header) ?? "";
    select.addEventListener("change", () => (select.value ? chosen.set(header, select.value) : chosen.delete(header)));
    return element("tr", {}, ...[header, select, examples].map((cell) => element("td", {}, cell)));
  });
  byId("columns").tBodies[0].replaceChildren(...rows);
  byId("columns").hidden = !rows.length;
}

// A file's choice stays on the page until the files change.
function offerSheets(sheets = {}) {
  const offered = [...byId("sheets").querySelectorAll("select")].map((select) => select.dataset.file);
  for (const [file, names] of Object.entries(sheets).filter(([file]) => !offered.includes(file))) {
    const select = element("select", {}, new Option("choose…", ""), ...names.map((name) => new Option(name, name)));
    select.dataset.file = file;
    if (file.startsWith("samples/")) select.addEventListener("change", () => chosen.clear());
    byId("sheets").append(element("label", {}, `The table in ${file.replace(/^(\w+)\/(.*)/, "$2 ($1)")}`, select));
  }
}

function showProgress(stage, share) {
  byId("progress").hidden = !stage;
  say("stage", stage && `${stage}…`);
  if (share === undefined) byId("bar").removeAttribute("value");
  else byId("bar").value = share;
}

// Runs one step of the work, unless the user has changed something in the meantime. Tells which.
async function step(stage, work) {
  const own = ++latest;
  const current = () => own === latest;
  say("cohort-error");
  byId("results").hidden = byId("run").disabled = true;
  showProgress(stage);
  try {
    await work(current);
  } catch (error) {
    if (current()) say("cohort-error", error.message);
  }
  if (current()) showProgress();
  return current();
}

function inspect() {
  say("summary");
  list("cohort-notes", []);
  if (!simulated && ![...form.querySelectorAll("[type=file]")].some((input) => input.files.length)) {
    return step("", () => showColumns({ columns: [] }));
  }
  return step("Reading", async (current) => {
    const found = await (await ask("/cohort/inspect", submission())).json();
    if (!current()) return;
    showColumns(found);
    offerSheets(found.sheets);
    if (found.error) throw new Error(found.error);
    say("summary", found.summary);
    list("cohort-notes", found.notes);
    byId("run").disabled = false;
  });
}

function showResults(address, files) {
  byId("report").src = byId("open-report").href = `${address}/report.html`;
  const links = files.map((name) => element("a", { href: `${address}/${name}`, download: name }, name));
  byId("files").replaceChildren(...links);
  byId("results").hidden = false;
  byId("results").scrollIntoView({ behavior: "smooth" });
}

form.addEventListener("change", ({ target }) => {
  if (target.type === "file") {
    simulated = false;
    if (target.dataset.part === "samples") chosen.clear();
    for (const select of byId("sheets").querySelectorAll(`[data-file^=${target.dataset.part}]`)) select.parentNode.remove();
    for (const other of form.querySelectorAll(`[data-part=${target.dataset.part}]`)) {
      if (other !== target) other.value = "";
    }
  }
  inspect();
});

function startAgain(withSimulated) {
  form.reset();
  chosen.clear();
  byId("sheets").replaceChildren();
  simulated = withSimulated;
  inspect();
}

byId("simulate").addEventListener("click", () => startAgain(true));
byId("start-again").addEventListener("click", () => startAgain(false));

form.addEventListener("submit", (event) => {
  event.preventDefault();
  step("Uploading", async (current) => {
    const { address } = await (await ask("/cohort/runs", submission())).json();
    for (;;) {
      const job = await (await ask(address)).json();
      if (!current()) return;
      if (job.error) throw new Error(job.error);
      if (job.files.length) return showResults(address, job.files);
      showProgress(job.stage, job.progress);
      await new Promise((wake) => setTimeout(wake, 100));
    }
  }).then((current) => current && (byId("run").disabled = false));
});
