// What every page has. Behaviour is attached through data- attributes, as the pages hold no script.
import "htmx.org";
import "../styles/app.css";
import "./feedback.js";
import "./forms.js";
import "./keys.js";
import "./saving.js";
import "./sorting.js";
import "./theme.js";
