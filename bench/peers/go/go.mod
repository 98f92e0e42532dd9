module servers

go 1.22
