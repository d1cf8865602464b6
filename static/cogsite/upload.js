// Adds to the upload form: whole folders, limits checked before sending, and a progress bar.

const form = document.getElementById("upload");
const input = form.elements.files;
const progress = document.getElementById("upload-progress");
const complaint = document.getElementById("upload-error");
const submit = form.querySelector("button.primary");
const { maxFiles, maxImageBytes, maxZipBytes } = input.dataset;
const PREVIEW = "table-preview";
const CLUTTER = /(^|\/)(\.|__MACOSX\/|Thumbs\.db$|desktop\.ini$)/i;

function complain(text) {
  Object.assign(complaint, { textContent: text, hidden: !text });
  complaint.scrollIntoView({ block: "nearest" });
  progress.hidden = true;
  submit.disabled = false;
}

// Back can bring the page up as it was left, with its button disabled.
addEventListener("pageshow", ({ persisted }) => persisted && complain(""));

const folderButton = Object.assign(document.createElement("button"), {
  type: "button",
  className: "btn small spaced",
  textContent: "Choose a whole folder instead",
});
folderButton.addEventListener("click", () => {
  input.webkitdirectory = !input.webkitdirectory;
  folderButton.textContent = input.webkitdirectory ? "Choose files instead" : "Choose a whole folder instead";
  input.click();
});
input.after(folderButton);

const hasTable = () => form.elements.layout.value === "table";
const showTable = () => {
  for (const name of ["table", "image_names"]) form.querySelector(`[data-field=${name}]`).hidden = !hasTable();
};
form.addEventListener("change", showTable);
showTable();

// The table can be looked at before any image is chosen.
form.addEventListener("click", ({ target }) => {
  if (target.name === PREVIEW) target.formNoValidate = hasTable();
});

form.addEventListener("submit", (event) => {
  event.preventDefault();
  // Enter in a field presses the preview's button, even while that is hidden.
  const previewing = hasTable() && event.submitter?.name === PREVIEW;
  const pathOf = (file) => file.webkitRelativePath || file.name;
  const files = [...(previewing ? [] : input.files)].filter((file) => !CLUTTER.test(pathOf(file)));
  const tooLarge = files.find((file) => file.size > (/\.zip$/i.test(file.name) ? maxZipBytes : maxImageBytes));
  if (tooLarge) return complain(`${tooLarge.name} is over the size limit. Leave it out, or make it smaller.`);
  if (files.length > maxFiles) return complain(`Choose up to ${maxFiles} files at once, or put them in a zip.`);

  const body = new FormData(form);
  body.delete("files");
  if (previewing) body.set(PREVIEW, "");
  if (!hasTable()) ["table", "table-held", "image_names"].forEach((name) => body.delete(name));
  files.forEach((file) => body.append("files", file));
  body.set("paths", JSON.stringify(files.map(pathOf)));

  // fetch() reports no upload progress.
  const request = new XMLHttpRequest();
  request.open("POST", location.href);
  request.responseType = "document";
  request.upload.onprogress = ({ loaded, total }) => (progress.firstElementChild.value = loaded / total);
  request.onerror = () => complain("The upload was interrupted. Please try again.");
  request.onload = () => {
    if (request.status === 409) return complain(request.response.querySelector("p").textContent);
    if (request.status !== 200) return complain(`The server refused the upload (${request.status}).`);
    if (!request.response.getElementById("upload")) return location.assign(request.responseURL);
    // Taking only these parts of the reply keeps the chosen files chosen.
    const table = request.response.querySelector("[data-field=table]:has(.table-field)");
    if (table) form.querySelector("[data-field=table]").replaceWith(complaint, table);
    const errors = request.response.querySelectorAll(".notice.bad, .errorlist li");
    complain([...errors].map((error) => error.textContent).join(" "));
  };
  progress.hidden = false;
  submit.disabled = true;
  request.send(body);
});
