// The link's secret, and the places in which this browser keeps it.

const SECRET = /secret=([\w-]+)/;
// Safari clears a site's storage after a week, and gives a Home Screen app none of it. There the
// secret stays in the address, so that a bookmark or the app has it too.
let staysInAddress = navigator.vendor.startsWith("Apple");

let accepted = history.state?.secret ?? stored();
// It is tried first, and replaces the other only once the device has taken it.
let offered = null;

function stored() {
  try {
    return localStorage.getItem("secret");
  } catch {
    return null;
  }
}

export const secret = () => offered ?? accepted;

export const workingSecret = () => accepted;

/** Takes a link, or the secret alone. */
export function offer(text) {
  offered = text.match(SECRET)?.[1] ?? text.replace(/[^\w-]/g, "");
}

/** Takes any secret in the address, and leaves the name of the page there. */
export function showInAddress(page) {
  const given = location.hash.match(SECRET)?.[1];
  if (given && given !== accepted) offered = given;
  const tail = staysInAddress && accepted ? `&secret=${accepted}` : "";
  history.replaceState({ secret: accepted }, "", given || tail ? `#${page}${tail}` : undefined);
}

/** The device has taken this one. */
export function accept(taken) {
  if (taken === offered) offered = null;
  if (!taken) return;
  accepted = taken;
  try {
    localStorage.setItem("secret", taken);
  } catch {
    staysInAddress = true;
  }
}

/** The device has refused this one. Says whether it had only just been offered. */
export function refuse(wrong) {
  const wasOffered = wrong !== null && wrong === offered;
  if (wasOffered) offered = null;
  else if (wrong === accepted) accepted = stored();
  return wasOffered;
}
