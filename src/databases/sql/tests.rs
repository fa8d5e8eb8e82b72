use super::*;
use crate::databases::tests::gate;
use crate::options::target::Engine;

/// The database that is refused, if any. It must not matter how the text is split.
fn refused_in<R: Rules>(rules: &impl Fn() -> R, text: &str) -> String {
    let gate = gate(Engine::Mysql);
    let [whole, split] = [usize::MAX, 1].map(|length| {
        let mut check = Check::new(rules());
        for piece in text.as_bytes().chunks(length) {
            check.read(piece, &gate);
        }
        check.finish(&gate)
    });
    assert_eq!(whole, split, "{text}");
    match whole {
        Some(Refusal::Database(name) | Refusal::Maintenance(name)) => name,
        other => other.map(|it| format!("{it:?}")).unwrap_or_default(),
    }
}

fn assert_refused<R: Rules>(rules: impl Fn() -> R, table: &[(&str, &str)]) {
    for (text, expected) in table {
        assert_eq!(refused_in(&rules, text), *expected, "{text}");
    }
}

/// One text on each line.
fn assert_each<R: Rules>(rules: impl Fn() -> R, expected: &str, lines: &str) {
    for text in lines.lines() {
        assert_eq!(refused_in(&rules, text), expected, "{text}");
    }
}

#[test]
#[rustfmt::skip]
fn postgres_keeps_other_databases_from_drop_and_alter() {
    let long_tag = format!("select ${}$", "a".repeat(300));
    let long_name = format!("drop database app_test{}", "a".repeat(249));
    assert_refused(|| PostgresRules::new(None), &[
        ("truncate users; drop schema public cascade", ""),
        ("DROP DATABASE App_Test_1 WITH (FORCE)", ""),
        ("drop database app_dev", "app_dev"),
        ("drop database if exists \"App_Test\"", "App_Test"),
        ("drop database \"a\"\"b\"", "a\"b"),
        ("drop database\"app_dev\"\0", "app_dev"),
        ("alter database app_dev rename to app_test", "app_dev"),
        ("alter database app_test rename to app_dev", "app_dev"),
        ("select 1;;alter database app_dev set x = 1", "app_dev"),
        ("-- it's\rdrop/* a /* b */ ' */database app_dev", "app_dev"),
        ("select '\\'; drop database app_dev; --'", "app_dev"),
        ("select e'\\'; drop database app_dev; --'", ""),
        ("select e'a' -- b\n'\\''; drop database app_dev", "app_dev"),
        ("select e'a', '\\'; drop database app_dev", "app_dev"),
        ("select e'a';'\\'; drop database app_dev", "app_dev"),
        ("select $1, a$b$; drop database app_dev", "app_dev"),
        ("select $a$ $$ ' $a$; drop database app_dev", "app_dev"),
        ("select $1$; drop database app_dev", "app_dev"),
        ("select $a1$; drop database app_dev; $a1$", ""),
        ("select $$; drop database app_dev; $$, ';'' drop database x'", ""),
        ("alter table t drop database", ""),
        ("drop database 'app_test'", "?"),
        ("create database scratch; comment on table app_dev is 'a'; grant all on app_dev to me", ""),
        ("revoke connect on database app_test, app_dev from public", "app_dev"),
        ("comment on database app_dev is 'a'", "app_dev"),
        ("select $_$ $ $_ $$_$; drop database app_dev", "app_dev"),
        ("select 1 # 2, `; drop database app_dev", "app_dev"),
        ("select 1 /* /* */ */ /*/ ; drop database app_dev */", ""),
        ("select 1 --x; drop database app_dev", ""),
        ("select 1\0; drop database app_dev", ""),
        (&long_name, "?"),
        (&long_tag, "Unreadable"),
    ]);
}

#[test]
fn postgres_admits_on_a_maintenance_database_only_what_changes_nothing_there() {
    let rules = || PostgresRules::new(Some("postgres".into()));
    let admitted = "
        /* x */ SELECT 1 FROM pg_database for update; -- done
        show server_version; set a.b = 1; set a.c = 2; reset all; discard all; deallocate all
        with d as (select 1 as \"delete\", t.update from t) select * from d
        begin; savepoint a; release a; rollback; start transaction; commit; end; abort
        create database app_test_2 template app_test; drop database if exists app_test
        alter database app_test rename to app_test_2; alter database app_test owner to me
        grant create, connect on database app_test, app_test_2 to me
        revoke all on database app_test from public; comment on database app_test is 'a'
        create database \"prisma_migrate_shadow_db_0b7f4c1e-52aa-4d0e-9c3b-7e1f20a9d6c4\"";
    assert_each(rules, "", admitted);
    let refused = "truncate users
        select 1; create table a ()
        select 1 into a
        drop database postgres
        drop table users
        grant admins to me
        grant all on users to me
        with gone as (delete from users returning 1) select 1
        with a as (select 1) update users set id = 1
        with a as (select 1) insert into users select * from a
        do $$ begin end $$";
    assert_each(rules, "postgres", refused);
    let others = "create database app_dev
        grant all on database app_dev to me";
    assert_each(rules, "app_dev", others);
}

#[test]
#[rustfmt::skip]
fn mysql_keeps_other_databases_from_use_and_drop() {
    assert_refused(|| MysqlRules::new(false), &[
        ("use app_test; select * from t use index (a); drop table t", ""),
        ("USE app_dev", "app_dev"),
        ("use APP_TEST", "APP_TEST"),
        ("select 1;use`app_dev`", "app_dev"),
        ("drop schema if exists `app_dev`", "app_dev"),
        ("create or replace database app_dev", "app_dev"),
        ("if 1 then drop database app_dev; end if", "app_dev"),
        ("if 1 then create or replace database app_dev; end if", "app_dev"),
        ("set statement max_statement_time = 9 for use app_dev", "app_dev"),
        ("/*M!999999\\- enable the sandbox mode */ use app_dev", "app_dev"),
        ("show create table t; select @use from t use key (a) order by t.use desc", ""),
        ("/*!40000 DROP DATABASE IF EXISTS `app_dev`*/;", "app_dev"),
        ("drop database /*!32312 IF EXISTS*/ `app_test`", ""),
        ("/*M!100100 use app_dev */", "app_dev"),
        ("/* /* */ use app_dev", "app_dev"),
        ("/**/ # it's\n-- it's\nuse app_dev", "app_dev"),
        ("select 1--1; use app_dev", "app_dev"),
        ("select `\\`; use app_dev", "app_dev"),
        ("select 1 ---\nuse app_dev", "app_dev"),
        ("select 1 -- a\r; use app_dev", ""),
        ("select 1 /*MM! ; use app_dev */, 2*/* ; use app_dev */3", ""),
        ("select $a$; use app_dev; $a$", "app_dev"),
        ("use information_schema; use `INFORMATION_SCHEMA`", ""),
        ("use mysql", "mysql"),
        ("drop database information_schema", "information_schema"),
        ("alter database app_dev comment 'x'", "app_dev"),
        ("alter schema app_test charset utf8; alter database default character set utf8", ""),
        ("alter database comment 'x'; create database scratch; grant all on *.* to me", ""),
        ("show create database app_dev; select replace(database(), 'a', 'b')", ""),
        ("select 'it\\'s; use app_dev', \"; drop database app_dev\"", ""),
    ]);
}

/// `#` stands for the database.
const CHANGES: &str = "delete from #.users
    DELETE LOW_PRIORITY QUICK IGNORE FROM `#`.`users` where id = 1
    delete from \"#\" . /* a */ \"users\"
    delete u from a, #.users u
    delete #.users.* from a join b
    delete from u using a join #.users u
    delete from u using (#.users u join a)
    with a as (select 1) delete from #.users
    truncate #.users
    select 1; truncate table #.users; select 2
    insert #.users values (1)
    insert high_priority ignore into #.users (id) values (1)
    replace delayed into #.users set id = 1
    insert into a select * from #.users
    insert into a select (select 1 from b, #.users limit 1)
    insert into a values ((select max(id) from (select id from #.users) b))
    update #.users set id = 1
    update low_priority ignore #.select set id = 1
    update a, #.users u set u.id = 1
    update a left join b on a.id in (b.x, b.y), #.users u set u.id = 1
    update a straight_join #.users u set u.id = 1
    update a join b using (id) join (c, (#.users u)) set u.id = 1
    update (select 1 from a order by a.b) c, #.users u set u.id = 1
    update a use index for order by (i), #.users u set u.id = 1
    update app_test.where, #.users u set u.id = 1
    set statement max_statement_time = 9 for update #.users set id = 1
    begin not atomic if 1 then delete from #.users; end if; end
    /*!40000 ALTER TABLE #.users DISABLE KEYS */
    drop table if exists a, #.users
    drop tables #.users
    drop view a, #.users
    drop sequence #.ids
    drop index i on #.users
    drop trigger if exists #.a
    drop procedure #.a
    drop function #.a
    alter event #.a disable
    create table if not exists #.users (id int)
    create or replace table #.users (id int)
    create table a like #.users
    create table app_test.a like #.users
    create table a (id int references #.users (id))
    create table a as select * from #.users
    create algorithm = merge definer = a@b view v as select * from #.users
    create unique index i using btree on #.users (id)
    create trigger a after update on #.users for each row set @a = 1
    create trigger a before insert on b for each row delete from #.users
    alter table a rename #.users
    alter table a add b int, rename as #.users
    alter table a exchange partition p with table #.users
    rename table #.users to a
    rename table a to b, c to #.users
    load data local infile 'a' replace into table #.users
    optimize table a, #.users
    repair table #.users
    call #.reset()";

#[test]
fn mysql_changes_a_table_only_in_an_allowed_database() {
    let rules = || MysqlRules::new(false);

    assert_each(rules, "app_dev", &CHANGES.replace('#', "app_dev"));
    assert_each(rules, "", &CHANGES.replace('#', "app_test_2"));
}

#[test]
fn mysql_takes_no_column_for_a_table_and_may_read_anything() {
    let ordinary = "update users app_dev set app_dev.id = 2, app_dev.name = 'app_dev.users'
        update a join b on a.id = b.id and a.x like b.x set a.x = b.x, a.y = b.y where a.z = b.z order by a.x, a.y
        update a set a.x = replace(a.x, b.x, insert(c.x, 1, 2, d.x)), a.y = truncate(a.y, 1)
        update a set x = extract(year from a.x), y = trim(both a.x from a.y), z = substring(a.x from a.y)
        update a set x = convert(a.x using utf8), y = @delete, event = a.event order by view, a.b
        update a, json_table(a.doc, '$' columns (x int path '$')) j set a.x = j.x
        delete a, b.* from a join b using (id) where a.x = b.x
        delete from a.*, b.* using a join b
        delete from a returning a.x, a.y
        delete from a order by a.x, a.y limit 1
        insert into a (a.x, a.y) values (1.5, a.x), (2.5, a.y) on duplicate key update a.x = 1, a.y = values(a.y)
        insert into a set a.x = 1, a.y = 2
        insert into a select straight_join b.x, c.x from b, c group by b.x, c.x on duplicate key update a.x = 1
        insert into a select b.x from b on duplicate key update a.x = 1, a.y = 2
        insert into a select b.x from b union select c.x, c.y from c for update
        insert into a select * from (values (b.x), (b.y)) v
        create view v as select a.event, b.x from a join b on a.x = b.x order by view, a.x
        create table a (event int, x timestamp on update now(), index (x)) select b.x from b join c on b.x = c.x
        create trigger t before update on a for each row if not new.x then set new.x = old.x, new.y = 1; end if
        create trigger t after delete on a for each row insert into b values (old.x, old.y)
        alter table a add foreign key (x) references b (x) on delete set null on update cascade, drop index i
        load data infile 'a' into table a (x, @y) set a.y = @y, a.z = 1
        select * from app_dev.users join mysql.user order by replace(a.b, 1, 2) for update
        select 1 from app_dev.users; delete from users
        show create table app_dev.users; describe app_dev.users; table app_dev.users
        insert into a select 1 from information_schema.tables t, mysql.user, SYS.version, performance_schema.threads
        delete a from a join information_schema.tables t on t.table_name = a.name";
    assert_each(|| MysqlRules::new(false), "", ordinary);
}

#[test]
#[rustfmt::skip]
fn mysql_only_reads_the_system_schemas() {
    let nested = |depth| format!("select {} a", "(".repeat(depth));
    assert_refused(|| MysqlRules::new(false), &[
        ("delete from mysql.user", "mysql"),
        ("update (select 1) a, mysql.user set x = 1", "mysql"),
        ("truncate performance_schema.threads", "performance_schema"),
        ("drop table app_dev.a, app_test.b, other.c", "app_dev"),
        (&nested(100_000), ""),
        (&nested(100_001), "Unreadable"),
    ]);
}

#[test]
fn mysql_admits_on_its_maintenance_database_only_what_changes_nothing_there() {
    let rules = || MysqlRules::new(true);
    let admitted = "
        select * from user; show databases; describe user; desc user; with a as (select 1) select 1
        set names utf8; begin; savepoint a; release savepoint a; rollback; start transaction; commit
        create database if not exists `app_test_2`; alter database app_test charset utf8; use app_test
        create or replace schema app_test; drop database app_test
        grant create, drop on app_test.* to me; revoke all on `app_test`.* from me";
    assert_each(rules, "", admitted);
    let refused = "delete from user
        use app_test; truncate user
        with a as (select 1) delete from user
        begin not atomic drop table user; end
        alter database character set latin1
        create user me
        grant admins to me
        shutdown
        drop database mysql";
    assert_each(rules, "mysql", refused);
    let others = "create database app_dev
        grant all on app_dev.* to me";
    assert_each(rules, "app_dev", others);
}
