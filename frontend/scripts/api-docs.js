// The interactive reference to the API. It calls the API as the signed-in user.
import SwaggerUI from "swagger-ui-dist/swagger-ui-bundle.js";
import "swagger-ui-dist/swagger-ui.css";

const root = document.getElementById("swagger-ui");

SwaggerUI({
  domNode: root,
  url: "/openapi.json",
  validatorUrl: null,
  defaultModelsExpandDepth: 0,
  requestInterceptor(request) {
    request.headers["X-CSRF-Token"] = root.dataset.csrf;
    return request;
  },
});
