// A queue of one. At most one job runs, and requests made meanwhile become a single further run,
// which reads the state afresh. So answers arrive in order, and the server never works through a backlog.

import { ConnectionError } from "./api.js";
import { complain } from "./messages.js";
import { state } from "./state.js";

const RETRY_MS = 1500;

/** A failure is shown under `topic`, which the job dismisses when it has done its work. */
export function lane(topic, job) {
  let running = false;
  let wanted = false;
  let timer;

  async function drain() {
    wanted = true;
    if (running) return;
    running = true;
    while (wanted) {
      wanted = false;
      const { picture } = state;
      try {
        await job();
      } catch (error) {
        if (state.picture === picture) complain(topic, error);
        if (error instanceof ConnectionError) ask(RETRY_MS);
      }
    }
    running = false;
  }

  function ask(delay = 0) {
    clearTimeout(timer);
    if (delay) timer = setTimeout(drain, delay);
    else drain();
  }

  return ask;
}
