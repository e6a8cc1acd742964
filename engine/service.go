package engine

// Service gives the one of the runtime's services that implements T, such as the shared policies.
// There may be none, in a dry run for example.
func Service[T any](setup *Setup) (service T, found bool) {
	for _, candidate := range setup.services {
		if service, found = candidate.(T); found {
			break
		}
	}
	return service, found
}
