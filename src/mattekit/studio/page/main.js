// Starts the page. Each module below attaches itself to the document and to the state.

import "./controls.js";
import "./keys.js";
import { reporting } from "./messages.js";
import { openFirstPicture } from "./opening.js";
import "./stage.js";
import "./status.js";

await reporting("start", openFirstPicture);
document.body.classList.remove("starting");
