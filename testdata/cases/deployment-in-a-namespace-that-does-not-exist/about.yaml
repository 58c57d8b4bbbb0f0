situation: A Deployment is applied to the namespace shop in a cluster that has only shop-staging.
cause: The API server refuses the Deployment itself, so nothing of it is in after.yaml.
fix: Create the namespace, or apply to shop-staging.
