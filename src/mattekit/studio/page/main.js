// Starts the page. Each module below attaches itself to the document and to the state.

import "./results.js"; // first, so that an edit's preview is on its way while the edit is being stored
import { settings } from "./api.js";
import "./controls.js";
import "./keys.js";
import { reporting } from "./messages.js";
import { openFirstPicture } from "./opening.js";
import "./stage.js";
import { update } from "./state.js";

update({ canSelect: settings.can_select });
await reporting("start", openFirstPicture);
document.body.classList.remove("starting");
