// Repeats a step while its view is on screen.

const PAUSE_MILLIS = 2000;

/** Runs the step now, and again after each pause until it returns false or the signal aborts. */
export async function poll(signal, step) {
  while (!signal.aborted && (await step()) !== false) {
    do await new Promise(resume => setTimeout(resume, PAUSE_MILLIS));
    while (document.hidden && !signal.aborted);
  }
}
