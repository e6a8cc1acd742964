package bolt

// giveToFolderOwner has nothing to do, as a file inherits its folder's permissions.
func giveToFolderOwner(string) error { return nil }
