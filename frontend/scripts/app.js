// What every page has. Behaviour is attached through data- attributes, as the pages hold no script.
import "htmx.org";
import "../styles/app.css";
import "./drafts.js";
import "./feedback.js";
import "./forms.js";
import "./history.js";
import "./keys.js";
import "./marks.js";
import "./saving.js";
import "./sorting.js";
import "./theme.js";
