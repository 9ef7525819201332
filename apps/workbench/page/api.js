/** The one route to the server. Each way, a line of JSON may be followed by bytes. */

const MOST_UPLOADED = 256 * 2 ** 20;
const SLOW_MILLISECONDS = 400;

// The token leaves the address bar, and stays with the tab for a reload.
if (location.hash) {
  sessionStorage.setItem("token", location.hash.slice(1));
  history.replaceState(null, "", "/");
}
addEventListener("hashchange", () => location.reload());

/**
 * @param {object} request
 * @param {Blob} [file]
 * @returns {Promise<{reply: any, payload: ArrayBuffer}>}
 */
export async function send(request, file) {
  const body = new Blob([JSON.stringify(request), "\n", file || ""]);
  if (body.size > MOST_UPLOADED) {
    throw new Error("the file is larger than 256 MB; name it on the command line instead");
  }
  const headers = { Authorization: `Bearer ${sessionStorage.getItem("token")}` };
  const slow = setTimeout(() => document.body.classList.add("waiting"), SLOW_MILLISECONDS);
  const response = await fetch("/call", { method: "POST", headers, body }).catch(() => {
    throw new Error("the workbench does not respond; has it been ended?");
  }).finally(() => {
    clearTimeout(slow);
    document.body.classList.remove("waiting");
  });
  if (!response.ok) throw new Error(await response.text());
  const bytes = await response.arrayBuffer();
  const end = new Uint8Array(bytes).indexOf(10);
  const payload = bytes.slice(end + 1);
  const reply = JSON.parse(new TextDecoder().decode(bytes.slice(0, end)), (_, value) =>
    value && Array.isArray(value.floats)
      ? new Float32Array(payload, 4 * value.floats[0], value.floats[1])
      : value);
  return { reply, payload };
}
