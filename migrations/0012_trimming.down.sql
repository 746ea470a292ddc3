DROP TABLE daifuku.backups, daifuku.trims, daifuku.sweepers, daifuku.swept;

DELETE FROM daifuku.applied_migrations WHERE version = 12;
