// Starts the page.

import "./captions.js";
import "./following.js";
import "./gallery.js";
import "./health.js";
import "./phrases.js";
import "./reasons.js";
import "./remembered.js";
import "./task.js";
import "./teaching.js";
import { start } from "./state.js";

start();
